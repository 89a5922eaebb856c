"""The HTTP server: bulk ingress, small requests and queries."""
