"""What the explorer and the stepper share: their controls, their outputs and their lifetime."""
