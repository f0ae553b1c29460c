"""An example of a plug-in: a judge that counts shared words, and the attack that fools it."""
