"""Draw the README's picture: ``python docs/draw_cut.py``."""

from pathlib import Path

import networkx as nx

import tightcut as tc

cut = tc.best_cut(nx.les_miserables_graph())
figure = cut.plot()
figure.axes[0].set_title(f"Les Misérables: {figure.axes[0].get_title('left')}", loc="left", size=11)
figure.set_size_inches(10.5, 4)
figure.savefig(Path(__file__).parent / "images" / "cut.png", dpi=110)
