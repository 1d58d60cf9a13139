"""`Task`, the engine that runs it, and its Gymnasium and PettingZoo interfaces."""
