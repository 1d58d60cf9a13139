"""The robot's own supervisor of a mission: it keeps the steps' order, their limits and ways out.

It knows the site's drawing and what the robot senses, and never the true state. It tells the policy
which skill is needed and where, and the policy moves the robot.
"""
