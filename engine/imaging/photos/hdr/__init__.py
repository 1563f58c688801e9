"""HDR photos that consist of an ordinary image and a gain map, which says how much an HDR screen brightens it."""
