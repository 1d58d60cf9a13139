"""A robot drives round two corners, loses the base station, and regains it by a breadcrumb."""

from fieldgym import comms

graph = comms.TileGraph(
    tiles={0: "staging area", 1: "corner", 2: "corner", 3: "corner"},
    edges={(0, 1): 1, (1, 2): 6, (2, 3): 6},
    centres={0: (0, 0), 1: (20, 0), 2: (20, 20), 3: (40, 20)},
)
subt = comms.preset("tunnel")
rf = comms.Visibility(graph, subt.path_loss)
positions = {"base_station": (0, 0), "robot": (0, 0)}
broker = comms.Broker(positions, comms.Link(rf, seed=0), subt.radio)
base = comms.Client(broker, "base_station")
robot = comms.Client(broker, "robot")
inbox: list[comms.Datagram] = []
base.bind(inbox.append)

for tile, relay in [(1, None), (2, None), (3, None), (3, 2)]:
    positions["robot"] = graph.centres[tile]
    if relay is not None:
        rf.add_relay(graph.centres[relay])
    inbox.clear()
    for _ in range(100):
        robot.send(b"survivor at 41.5, 18.2", "base_station")
        broker.step()
    print(f"from tile {tile}, relay in {relay}: {len(inbox)} of 100 arrived")
print(base.neighbours)
