# Who may do what, where groups hold groups and folders hold folders:
#
#   feldera-run configs/permissions/pipeline.yaml --final --print access
#
# As a service, it takes changes over HTTP and answers a check by key. Here dan joins a group,
# which then leaves the group above it:
#
#   feldera-run configs/permissions/pipeline.yaml --listen 8080 &
#   feldera-run query "INSERT INTO member VALUES ('dan', 'backend')"
#   feldera-run query "SELECT level FROM access WHERE person = 'dan' AND resource = 'api.md'"
#   curl -s "http://127.0.0.1:8080/v0/pipelines/permissions/ingress/member?format=json" \
#     -d '{"delete": {"name": "backend", "group_name": "engineering"}}'
#   feldera-run query "SELECT resource, level FROM access WHERE person = 'dan'"
description: Permissions that are inherited through groups and folders
sql_file: program.sql

connectors:
  - {table: person, transport: {name: file_input, config: {path: data/people.csv}}}
  - {table: member, transport: {name: file_input, config: {path: data/members.csv}}}
  - {table: resource, transport: {name: file_input, config: {path: data/resources.csv}}}
  - {table: grants, transport: {name: file_input, config: {path: data/grants.csv}}}

tests:
  - name: a grant reaches down through groups and folders, and the highest wins
    steps:
      - insert:
          person: [[ada], [bo]]
          member: [[ada, backend], [backend, staff], [bo, staff]]
          resource: [[root, null], [design, root], [api.md, design]]
          grants: [[staff, design, read], [backend, api.md, write]]
        contents:
          access: [[ada, design, read], [ada, api.md, write], [bo, design, read], [bo, api.md, read]]
      - update: {resource: [{name: api.md, parent: root}]}
        changes: {access: {delete: [[bo, api.md, read]]}}

  - name: a cycle of groups does not keep a permission alive
    steps:
      - insert:
          person: [[ada]]
          member: [[ada, red], [red, blue], [blue, red], [blue, staff]]
          resource: [[wiki, null]]
          grants: [[staff, wiki, read]]
        contents: {access: [[ada, wiki, read]]}
      - delete: {member: [[ada, red]]}
        contents: {access: []}
