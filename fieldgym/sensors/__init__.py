"""What a robot senses: parts that attach to any `MjSpec`, and know no task."""
