"""Everything that a workflow needs: the model, sampling, image processing, downloads and scoring."""
