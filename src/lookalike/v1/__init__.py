"""The API's messages and stubs, generated from protos/ by `make stubs`."""
