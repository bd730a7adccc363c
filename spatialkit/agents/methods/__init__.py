"""Methods: logic of your own, or built in, around a model whose calls spatialkit manages."""
