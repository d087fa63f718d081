"""The service around the statistics: storage, jobs, pages, the API and the command line."""
