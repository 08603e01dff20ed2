# The mask tables against independent decoders.
