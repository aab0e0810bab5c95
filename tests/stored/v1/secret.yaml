penstock: 1
variables:
  word: {type: string, value: {encrypted: "YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IHNjcnlwdCBmanhmYWdIWHNqS2xNa2phMzhMaFdnIDE3ClFUOXhaYnRlR3ltOHVCZHJtd2w0V3huQkxZMi8yMGpnSmhId3QwNjNNU1EKLS0tIE11ZUt4RWlScHFTT01qMGRKTWpJUkY4MFU1MlJ5d29rSG5OL2dUNFlIK0kK5/RFBoZakl4bPouT4Kc9vWdugGpt7zrnwCdBeRzGqW4/ZhB60IvPtg=="}}
  length: {type: int32, expression: "LEN(@word)"}
tasks: {}
