name: Bug
description: A command or the Action fails. For evidence that verifies when it should not, see SECURITY.md.
labels: [bug]
body:
  - type: input
    id: version
    attributes:
      label: The version of witness, and your system
    validations:
      required: true
  - type: textarea
    id: steps
    attributes:
      label: The command or workflow step, and all that it printed
      render: text
    validations:
      required: true
  - type: textarea
    id: expected
    attributes:
      label: What you expected
