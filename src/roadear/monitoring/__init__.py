"""Live cameras, the event store, alarm delivery and the web console."""
