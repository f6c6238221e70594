"""maTE: rank miRNAs by how well forests on their targets separate two classes."""
