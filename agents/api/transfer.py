from ninja import Router

router = Router(tags=["transfer"], by_alias=True)
