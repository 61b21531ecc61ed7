"""The demo: real logos, searched with the same brands as another hand drew them."""
