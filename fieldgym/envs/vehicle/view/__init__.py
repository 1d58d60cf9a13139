"""How the car tasks are drawn: a view for each, with the scenery and dashboard they share."""
