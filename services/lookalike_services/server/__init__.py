"""What gRPC and HTTP share: the open collections, the queues and the metrics."""
