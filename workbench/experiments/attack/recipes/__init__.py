"""One module for each recipe, named as the recipe is."""
