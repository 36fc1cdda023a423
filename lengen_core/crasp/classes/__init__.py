"""The one-layer and two-layer classes, C-RASP¹ and C-RASP², and their geometry."""
