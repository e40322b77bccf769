name: Harness spec
description: A task with acceptance criteria, for a /harness run
title: "Spec: "
labels: [harness, spec, in-progress]
body:
  - type: textarea
    id: request
    attributes:
      label: Request
      description: The task, in the words of whoever asked.
    validations:
      required: true
  - type: textarea
    id: intent
    attributes:
      label: Intent
      description: The goal, with every open decision settled.
    validations:
      required: true
  - type: textarea
    id: deterministic
    attributes:
      label: Deterministic criteria
      description: Facts that a test can decide, one a line.
  - type: textarea
    id: freeform
    attributes:
      label: Freeform criteria
      description: What the critic has to judge, one a line.
  - type: textarea
    id: constraints
    attributes:
      label: Constraints
      description: Hard limits, and assumptions made for want of an answer.
  - type: textarea
    id: context
    attributes:
      label: Context
      description: Files, wiki pages and the branch.
  - type: textarea
    id: questions
    attributes:
      label: Clarified questions
      description: Each question that was asked, with its answer.
  - type: input
    id: hash
    attributes:
      label: Spec hash
      description: What `harness-host pipeline spec-hash FILE` prints for the spec.
