"""Books a flight and a hotel. If the hotel cannot be had, the flight is given back."""


def book(api: str, kind: str, city: str) -> str:
    booked = http.request(method="POST", url=f"{api}/{kind}", body={"city": city})
    booking = booked.headers["location"]
    undo(http.request, method="DELETE", url=api + booking, _retry=3)
    return booking


def main(api: str, city: str) -> dict[str, str]:
    return {"flight": book(api, "flights", city), "hotel": book(api, "hotels", city)}
