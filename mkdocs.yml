site_name: skhmm
site_description: Hidden Markov models for tagging and word segmentation, in scikit-learn's style

nav:
  - Overview: index.md
  - Guide:
      - text.md
      - tagging.md
      - segmenting.md
      - adapting.md
      - model-selection.md
      - raw-text.md
      - crf.md
      - entities.md
      - files.md
      - command-line.md
      - evaluation.md
      - columns.md
      - scaling.md
      - deploying.md
      - migrating.md
  - Reference:
      - models.md
      - limits.md
      - benchmarks.md
      - api.md
  - architecture.md

# Strict builds fail on warnings, and these are only notes by default.
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            filters: ["!^_"]
            heading_level: 3
            inherited_members: true
            show_bases: false
            show_root_heading: true
            show_source: false
