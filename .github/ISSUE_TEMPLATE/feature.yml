name: Feature
description: Something that you need to measure or to show an assessor
labels: [enhancement]
body:
  - type: textarea
    id: need
    attributes:
      label: What you need to do, and how you do it today
    validations:
      required: true
