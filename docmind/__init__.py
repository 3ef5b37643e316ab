"""The command line, the queue, the service and the web page, and the wiring of the rest."""
