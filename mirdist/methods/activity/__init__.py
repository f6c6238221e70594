"""Do a miRNA's targets move together between two classes?"""
