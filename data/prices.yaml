# What your models cost, in US dollars for a million tokens. Copy the figures from the provider's price list.
# A model that is not listed has an unknown cost, and `max_cost` refuses to start with it.
#
# The name is the agent's. Reasoning is billed as output. Where the provider lists no price for reading or
# writing its prompt cache, repeat the input price. The name and the figures below are made up.
#
# openai/example-model:
#   input: 1.00
#   cache_read: 0.10
#   cache_write: 1.25
#   output: 10.00
#
# A model on your own machine costs nothing:
#
# vllm/example-model: 0
