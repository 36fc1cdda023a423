"""The classes C-RASP¹ and C-RASP² as encoding systems."""
