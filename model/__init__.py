"""The model itself: releases, prompt, encoder, connector, DiT and sampling."""
