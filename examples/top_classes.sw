# The three likeliest classes for each sample. Bring logits of your own, or let them be drawn:
#
#   stridewise run examples/top_classes.sw
#   stridewise run examples/top_classes.sw --input logits=logits.npy --output-dir out
logits = input(f32, [4, 1000], low=-8, high=8)
temperature = input(f32, [], data=[0.5])  # A 0-d input is a number that a request can replace.

best = softmax(logits / temperature, dim=-1).topk(3)
return best.values, best.indices
