"""The ways in: the command line and the gRPC server."""
