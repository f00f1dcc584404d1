from ninja import Router

router = Router(tags=["people"], by_alias=True)
