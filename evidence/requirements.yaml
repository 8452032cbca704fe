# What witness's checker must do, then what the code of each other verdict must do.
artifacts:
  - id: CHECK
    type: requirement
    title: A condition counts as proved only by two evaluations that show its independent effect
    status: approved
    tags: [checker]

  - id: CHECK-1
    type: requirement
    title: A graph that is empty, too large, cyclic or tests a condition twice on one path is refused
    status: approved
    tags: [checker]
    links:
      - { type: refines, target: CHECK }

  - id: CHECK-2
    type: requirement
    title: A vector is accepted only if it is one path of the graph, and that path gives its outcome
    status: approved
    tags: [checker]
    links:
      - { type: refines, target: CHECK }

  - id: CHECK-3
    type: requirement
    title: A pair has the condition true in one row and false in the other, and opposite outcomes
    status: approved
    tags: [checker]
    links:
      - { type: refines, target: CHECK }

  - id: CHECK-4
    type: requirement
    title: Under unique-cause, no other condition that both rows evaluated differs
    status: approved
    tags: [checker]
    links:
      - { type: refines, target: CHECK }

  - id: CHECK-5
    type: requirement
    title: Under masking, the condition is decisive in each row
    status: approved
    tags: [checker]
    links:
      - { type: refines, target: CHECK }

  - id: DD-FORWARD
    type: design-decision
    title: Edges lead only to later nodes, so every walk ends and needs no heap
    status: approved
    links:
      - { type: satisfies, target: CHECK-1 }

  - id: DD-REACH
    type: design-decision
    title: Decisiveness is reachability in the graph, so no assignments are enumerated
    status: approved
    links:
      - { type: satisfies, target: CHECK-5 }

  - id: FEAT-GRAPH
    type: feature
    title: Decision::new checks a graph once, for every later use
    status: approved
    links:
      - { type: implements, target: DD-FORWARD }

  - id: FEAT-MASKING
    type: feature
    title: Decision::check_pair accepts a masking pair
    status: approved
    links:
      - { type: implements, target: DD-REACH }

  - id: LEAP-1
    type: requirement
    title: A year that is no century is a leap year exactly when 4 divides it
    status: approved
    tags: [leap_year]

  - id: LEAP-2
    type: requirement
    title: A century is a leap year exactly when 400 divides it
    status: approved
    tags: [leap_year]

  - id: RANGE-1
    type: requirement
    title: Half-open ranges overlap when they share a value, and not when they only touch
    status: approved
    tags: [range_overlap]

  - id: TRI-1
    type: requirement
    title: There is no triangle unless each side is shorter than the other two together
    status: approved
    tags: [triangle]

  - id: TRI-2
    type: requirement
    title: A triangle is equilateral, isosceles or scalene by the number of its equal sides
    status: approved
    tags: [triangle]

  - id: GUARD-1
    type: requirement
    title: Data is sent only to a verified peer, on an established connection that is not closing and has room
    status: approved
    tags: [state_guard]

  - id: SPARE-1
    type: requirement
    title: The unit operates exactly when it has 100 V of mains or 20% of battery, and a link with a delay under 50 ms
    status: approved
    tags: [mixed_or_and]

  - id: ENV-1
    type: requirement
    title: The envelope allows a known speed of 120 to 340 knots, and up to 30 degrees of bank to either side
    status: approved
    tags: [safety_envelope]

  - id: ENV-2
    type: requirement
    title: Below 500 feet the gear must be down
    status: approved
    tags: [safety_envelope]

  - id: LEX-1
    type: requirement
    title: A string ends at a quotation mark that is not escaped, and holds no control character
    status: approved
    tags: [parser_dispatch]

  - id: LEX-2
    type: requirement
    title: Outside a string, only a space, a quotation mark, a comma, a digit or a minus is accepted
    status: approved
    tags: [parser_dispatch]

  - id: TLS-1
    type: requirement
    title: The client accepts only TLS 1.3, with the messages in order and at most one retry
    status: approved
    tags: [state_machine]

  - id: TLS-2
    type: requirement
    title: A session is resumed, without a certificate, only if the client offered that
    status: approved
    tags: [state_machine]

  - id: TLS-3
    type: requirement
    title: A bad certificate, signature or MAC ends the handshake with its alert
    status: approved
    tags: [state_machine]

  - id: JSON-1
    type: requirement
    title: A text is valid exactly when it is one literal, integer, string, array or object
    status: approved
    tags: [json_lite]

  - id: JSON-2
    type: requirement
    title: Nesting deeper than four levels is refused
    status: approved
    tags: [json_lite]

  - id: B64-1
    type: requirement
    title: Canonical base64 decodes as RFC 4648 defines
    status: approved
    tags: [base64_decode]

  - id: B64-2
    type: requirement
    title: Any other text, and a result that does not fit, is refused
    status: approved
    tags: [base64_decode]

  - id: HTTP-1
    type: requirement
    title: The head of a message is parsed when complete, awaited when cut short, and refused when malformed
    status: approved
    tags: [httparse]

  - id: HTTP-2
    type: requirement
    title: A chunk size is a hexadecimal number of up to 64 bits
    status: approved
    tags: [httparse]

  - id: NUM-1
    type: requirement
    title: Integers are read from three bytes with their sign, and from up to eight hexadecimal digits
    status: approved
    tags: [nom_numbers]

  - id: NUM-2
    type: requirement
    title: Decimal floats are read whole, or as sign, integer, fraction and exponent
    status: approved
    tags: [nom_numbers]

  - id: NUM-3
    type: requirement
    title: Binary floats are read in either byte order, and refused when cut short
    status: approved
    tags: [nom_numbers]
