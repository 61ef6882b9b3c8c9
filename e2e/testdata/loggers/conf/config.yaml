lr: 1.0
width: 32
double: ${width}
max_tokens: 64
service:
  api_key: abcd1234efgh
  user: ${oc.env:TEST_USER}
  address: https://${service.user}.example
