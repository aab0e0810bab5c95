penstock: 1
variables:
  word: {type: string, value: {encrypted: "YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IHNjcnlwdCBtaDZ2Rzh1V2NyZ2R4aFg0WHVPbjlRIDE3ClN1QjFZeE40MkNnd2drd1BmVHoweGRVQU96ZHpndGkwUzRmcDl5b3Fpa2MKLS0tIHM2UjZoc3cvRkkzVUlFRWhtZjFXK1FWZG5GaTlWNG1PSnROYWZXOGJORUUKtO6uqGmpOMtb/tPSczRu+3/iyyZT6hRFLgMIcJNGv3qBsszbPRiKuQ=="}}
  length: {type: int32, expression: "LEN(@word)"}
tasks: {}
