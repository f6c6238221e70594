# The datasets of the maTE paper (Yousef et al. 2019) and the module paper (Jayaswal et al. 2011).
#
#     mirdist screen data_catalog.yaml --paper
#
# Classes and sizes are those of the maTE paper's Table 1, and `published` is the accuracy in its
# Table 3. This file has not been run against GEO, so column and level names are unconfirmed:
# levels are patterns, and `expect` stops an entry whose classes do not have the paper's sizes.
# `--dry-run` lists the columns or levels that such an entry does have.
defaults:
  methods: [mate, rce]
  label: disease state

datasets:
  - name: glioma
    data: GDS1962
    negative: ["non*tumor*"]
    expect: {positive: 157, negative: 23}
    published: {mate: 0.98, rce: 0.98}

  - name: parkinson
    data: GDS2519
    positive: ["parkinson*"]
    expect: {positive: 50, negative: 55}
    published: {mate: 0.61, rce: 0.88}

  # Here and in `tobacco` and `prostate`, the paper makes the controls the positive class. These
  # entries make it the cases, like the others, so that directions agree across datasets.
  - name: ulcerative-colitis
    data: GDS3268
    positive: ["*colitis*"]
    expect: {positive: 129, negative: 73}
    published: {mate: 0.74, rce: 0.88}

  - name: fear-conditioning
    data: GDS3900
    species: mouse
    label: tissue
    positive: ["*hippocamp*"]
    negative: ["*striat*"]
    expect: {positive: 100, negative: 98}
    published: {mate: 0.98, rce: 1.00}

  - name: tobacco
    data: GDS3929
    label: stress
    negative: ["non*smok*"]
    expect: {positive: 55, negative: 128}
    published: {mate: 0.54, rce: 0.97}

  - name: prostate
    data: GDS2547
    label: tissue
    negative: ["*normal*"]
    expect: {positive: 89, negative: 75}
    published: {mate: 0.83, rce: 0.85}

  - name: pulmonary-hypertension
    data: GDS5499
    negative: ["*control*"]
    expect: {positive: 99, negative: 41}
    published: {mate: 0.88, rce: 0.95}

  - name: celiac
    data: GDS3646
    positive: ["*celiac*"]
    expect: {positive: 110, negative: 22}
    published: {mate: 0.53, rce: 0.95}

  - name: diabetes
    data: GDS3874
    negative: ["*healthy*"]
    expect: {positive: 93, negative: 24}
    published: {mate: 0.84, rce: 0.97}

  - name: lung-cancer
    data: GDS3837
    positive: ["*cancer*"]
    expect: {positive: 60, negative: 60}
    published: {mate: 0.88, rce: 0.96}

  - name: luminal-a-against-basal
    data: GSE19536
    platform: GPL6480
    label: breast cancer subtype
    positive: ["lum*a"]
    negative: ["basal*"]
    expect: {positive: 41, negative: 15}

  # The miRNAs are qPCR values. The paper has five conditions: healthy donors and four
  # cytogenetic groups. To use those, `derive` them from the columns that `mirdist inspect` shows.
  - name: myeloma
    methods: [modules]
    mrna: GSE16558
    platform: GPL6244
    mirna: GSE16558
    mirna_platform: GPL8695
    mirna_scale: ct
    condition: source_name
    reference: "*healthy*"
    targets: targetscan
