notebook: ones.ipynb
grid: {word: [0110, 1]}
