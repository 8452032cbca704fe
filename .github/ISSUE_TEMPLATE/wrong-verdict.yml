name: Wrong verdict
description: A condition is proved that should not be, or a decision is missing or misread
labels: [wrong verdict]
body:
  - type: textarea
    id: source
    attributes:
      label: The smallest source that shows it, and the calls that test it
      render: text
    validations:
      required: true
  - type: input
    id: compiler
    attributes:
      label: The compiler's version and flags
    validations:
      required: true
  - type: textarea
    id: report
    attributes:
      label: What `witness --version` and `witness report --format mcdc` print
      render: text
    validations:
      required: true
  - type: textarea
    id: expected
    attributes:
      label: The verdict that you expected, and why
    validations:
      required: true
