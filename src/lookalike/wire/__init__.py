"""Converting between the library's records and the API's messages, in both directions."""
