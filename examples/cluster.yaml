# yaml-language-server: $schema=../cluster/schema.json
#
# Twelve hosts in three racks. pve02 runs hot, and two of the databases share a rack.
reseat: 1

resources:
  cpu: {overcommit: 4}
  mem: {reserve: 8GiB}  # kept free on each node, for the hypervisor
  gpu: {}

migration: {bandwidth: 10Gbit/s}

nodes:
  pve01: {cpu: 48, mem: 384GiB, labels: {rack: a, disk: ssd}}
  pve02: {cpu: 32, mem: 256GiB, labels: {rack: a, disk: ssd}}
  pve03: {cpu: 32, mem: 256GiB, labels: {rack: a, disk: hdd}}
  pve04: {cpu: 32, mem: 256GiB, labels: {rack: a, disk: hdd}}
  pve05: {cpu: 48, mem: 384GiB, labels: {rack: b, disk: ssd}}
  pve06: {cpu: 32, mem: 256GiB, labels: {rack: b, disk: ssd}}
  pve07: {cpu: 32, mem: 256GiB, labels: {rack: b, disk: hdd}}
  pve08: {cpu: 32, mem: 256GiB, labels: {rack: b, disk: hdd}}
  pve09: {cpu: 48, mem: 384GiB, gpu: 2, labels: {rack: c, disk: ssd}}
  pve10: {cpu: 32, mem: 256GiB, labels: {rack: c, disk: ssd}}
  pve11: {cpu: 32, mem: 256GiB, labels: {rack: c, disk: hdd}}
  pve12: {cpu: 48, mem: 384GiB, gpu: 2, labels: {rack: c, disk: hdd}}

vms:
  # The shop
  web-01: {node: pve01, cpu: 4, mem: 8GiB, usage: {cpu: 1.0}, labels: {app: web}}
  web-02: {node: pve02, cpu: 4, mem: 8GiB, usage: {cpu: 1.7}, labels: {app: web}}
  web-03: {node: pve03, cpu: 4, mem: 8GiB, usage: {cpu: 1.3}, labels: {app: web}}
  web-04: {node: pve04, cpu: 4, mem: 8GiB, usage: {cpu: 1.8}, labels: {app: web}}
  web-05: {node: pve05, cpu: 4, mem: 8GiB, usage: {cpu: 1.9}, labels: {app: web}}
  web-06: {node: pve06, cpu: 4, mem: 8GiB, usage: {cpu: 0.6}, labels: {app: web}}
  web-07: {node: pve07, cpu: 4, mem: 8GiB, usage: {cpu: 0.4}, labels: {app: web}}
  web-08: {node: pve08, cpu: 4, mem: 8GiB, usage: {cpu: 2.4}, labels: {app: web}}
  web-09: {node: pve10, cpu: 4, mem: 8GiB, usage: {cpu: 1.0}, labels: {app: web}}
  web-10: {node: pve11, cpu: 4, mem: 8GiB, usage: {cpu: 1.0}, labels: {app: web}}
  api-01: {node: pve02, cpu: 8, mem: 16GiB, usage: {cpu: 5.6}, labels: {app: api}}
  api-02: {node: pve03, cpu: 8, mem: 16GiB, usage: {cpu: 3.1}, labels: {app: api}}
  api-03: {node: pve04, cpu: 8, mem: 16GiB, usage: {cpu: 4.8}, labels: {app: api}}
  api-04: {node: pve06, cpu: 8, mem: 16GiB, usage: {cpu: 3.1}, labels: {app: api}}
  api-05: {node: pve07, cpu: 8, mem: 16GiB, usage: {cpu: 3.9}, labels: {app: api}}
  api-06: {node: pve08, cpu: 8, mem: 16GiB, usage: {cpu: 1.5}, labels: {app: api}}
  api-07: {node: pve10, cpu: 8, mem: 16GiB, usage: {cpu: 3.8}, labels: {app: api}}
  api-08: {node: pve12, cpu: 8, mem: 16GiB, usage: {cpu: 5.0}, labels: {app: api}}
  cache-01: {node: pve02, cpu: 4, mem: 32GiB, usage: {cpu: 1.7}, labels: {app: cache}}
  cache-02: {node: pve07, cpu: 4, mem: 32GiB, usage: {cpu: 2.2}, labels: {app: cache}}
  cache-03: {node: pve11, cpu: 4, mem: 32GiB, usage: {cpu: 2.0}, labels: {app: cache}}
  db-01: {node: pve01, cpu: 16, mem: 96GiB, usage: {cpu: 2.2}, labels: {app: db}}
  db-02: {node: pve02, cpu: 16, mem: 96GiB, usage: {cpu: 8.9}, labels: {app: db}}
  db-03: {node: pve09, cpu: 16, mem: 96GiB, usage: {cpu: 7.3}, labels: {app: db}}
  search-01: {node: pve03, cpu: 8, mem: 48GiB, usage: {cpu: 2.2}, labels: {app: search}}
  search-02: {node: pve05, cpu: 8, mem: 48GiB, usage: {cpu: 0.9}, labels: {app: search}}
  search-03: {node: pve10, cpu: 8, mem: 48GiB, usage: {cpu: 5.0}, labels: {app: search}}
  queue-01: {node: pve04, cpu: 2, mem: 8GiB, usage: {cpu: 0.8}, labels: {app: queue}}
  queue-02: {node: pve06, cpu: 2, mem: 8GiB, usage: {cpu: 1.1}, labels: {app: queue}}
  queue-03: {node: pve12, cpu: 2, mem: 8GiB, usage: {cpu: 1.3}, labels: {app: queue}}
  # Builds and batch work
  ci-01: {node: pve01, cpu: 8, mem: 24GiB, usage: {cpu: 4.2}, labels: {app: ci}}
  ci-02: {node: pve04, cpu: 8, mem: 24GiB, usage: {cpu: 5.2}, labels: {app: ci}}
  ci-03: {node: pve05, cpu: 8, mem: 24GiB, usage: {cpu: 2.7}, labels: {app: ci}}
  ci-04: {node: pve06, cpu: 8, mem: 24GiB, usage: {cpu: 4.6}, labels: {app: ci}}
  ci-05: {node: pve08, cpu: 8, mem: 24GiB, usage: {cpu: 2.9}, labels: {app: ci}}
  ci-06: {node: pve09, cpu: 8, mem: 24GiB, usage: {cpu: 5.3}, labels: {app: ci}}
  ci-07: {node: pve11, cpu: 8, mem: 24GiB, usage: {cpu: 5.0}, labels: {app: ci}}
  ci-08: {node: pve12, cpu: 8, mem: 24GiB, usage: {cpu: 1.3}, labels: {app: ci}}
  batch-01: {node: pve02, cpu: 8, mem: 32GiB, usage: {cpu: 1.5}, labels: {app: batch}}
  batch-02: {node: pve04, cpu: 8, mem: 32GiB, usage: {cpu: 1.8}, labels: {app: batch}}
  batch-03: {node: pve07, cpu: 8, mem: 32GiB, usage: {cpu: 5.4}, labels: {app: batch}}
  batch-04: {node: pve08, cpu: 8, mem: 32GiB, usage: {cpu: 2.9}, labels: {app: batch}}
  batch-05: {node: pve11, cpu: 8, mem: 32GiB, usage: {cpu: 3.8}, labels: {app: batch}}
  batch-06: {node: pve12, cpu: 8, mem: 32GiB, usage: {cpu: 2.2}, labels: {app: batch}}
  train-01: {node: pve09, cpu: 16, mem: 64GiB, gpu: 1, pinned: {why: its GPU is passed through}, usage: {cpu: 6.5}, labels: {app: train}}
  train-02: {node: pve12, cpu: 16, mem: 64GiB, gpu: 1, pinned: {why: its GPU is passed through}, usage: {cpu: 5.3}, labels: {app: train}}
  # Infrastructure
  dns-01: {node: pve03, cpu: 1, mem: 2GiB, usage: {cpu: 0.3}, labels: {app: dns}}
  dns-02: {node: pve10, cpu: 1, mem: 2GiB, usage: {cpu: 0.5}, labels: {app: dns}}
  ldap-01: {node: pve06, cpu: 2, mem: 4GiB, usage: {cpu: 0.9}, labels: {app: ldap}}
  ldap-02: {node: pve11, cpu: 2, mem: 4GiB, usage: {cpu: 1.3}, labels: {app: ldap}}
  log-01: {node: pve02, cpu: 4, mem: 24GiB, usage: {cpu: 2.0}, labels: {app: log}}
  log-02: {node: pve05, cpu: 4, mem: 24GiB, usage: {cpu: 2.6}, labels: {app: log}}
  log-03: {node: pve10, cpu: 4, mem: 24GiB, usage: {cpu: 2.5}, labels: {app: log}}
  mon-01: {node: pve03, cpu: 4, mem: 16GiB, usage: {cpu: 2.8}, labels: {app: mon}}
  mon-02: {node: pve05, cpu: 4, mem: 16GiB, usage: {cpu: 2.0}, labels: {app: mon}}
  dev-01: {node: pve02, cpu: 2, mem: 8GiB, usage: {cpu: 0.4}, labels: {app: dev}}
  dev-02: {node: pve06, cpu: 2, mem: 8GiB, usage: {cpu: 1.2}, labels: {app: dev}}
  dev-03: {node: pve07, cpu: 2, mem: 8GiB, usage: {cpu: 1.4}, labels: {app: dev}}
  dev-04: {node: pve08, cpu: 2, mem: 8GiB, state: stopped, usage: {cpu: 1.3}, labels: {app: dev}}
  backup: {node: pve08, cpu: 4, mem: 16GiB, pinned: {why: it has the tape drive}}

rules:
  - {spread: app=web}
  - {spread: db-*, across: rack}
  - {spread: search-*, across: rack}
  - {spread: [dns-01, dns-02], across: rack}
  - {fence: db-*, nodes: disk=ssd}
  - {ban: batch-*, nodes: [pve01, pve05]}
  - {gather: [api-05, cache-02], weight: 5}  # with a weight, a rule is a wish
