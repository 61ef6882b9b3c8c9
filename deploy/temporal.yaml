# Temporal's dynamic configuration. A sweep's queue is light, and a task in another partition waits to be forwarded.
matching.numTaskqueueReadPartitions:
  - value: 1
matching.numTaskqueueWritePartitions:
  - value: 1
# Otherwise the server reports its version to Temporal Technologies every day.
frontend.enableServerVersionCheck:
  - value: false
