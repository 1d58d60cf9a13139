"""What a task is done with: vehicles, arms, connectors, the iCub, cars and rovers."""
