"""Kafka to Kafka, beside kcat and Pathway."""
