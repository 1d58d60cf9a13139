"""ROS 2 bags, without ROS: recording subsea episodes, and reading anyone's topics.

Every module here but `paths` and `names` needs the `bags` extra.
"""
