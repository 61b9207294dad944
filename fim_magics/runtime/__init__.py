"""One job's threads, interrupts, memory and progress."""
