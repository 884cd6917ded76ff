"""The designs, plan and stored files of an experiment. No module here accesses the network."""
