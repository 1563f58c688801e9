"""The nodes that edit: in one node, with a judge, or stage by stage."""
