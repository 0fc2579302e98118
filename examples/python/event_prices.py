"""Calibrates a pandas frame of quotes, and prices its contracts with and without events.

./generate
eventvol convert download.csv -o quotes.csv    # any vendor's file, as the columns read here
PYTHONPATH=stubs python event_prices.py quotes.csv
"""

import os
import sys
from datetime import datetime
from typing import Any

import grpc
import pandas as pd
from eventvol.v1.calibrate_pb2 import CalibrateEventRequest
from eventvol.v1.calibration_pb2 import Calibration
from eventvol.v1.jump_pb2 import JUMP_STATUS_UNIDENTIFIED
from eventvol.v1.market_pb2 import OPTION_TYPE_CALL, OPTION_TYPE_PUT, Contract, Quote, Snapshot
from eventvol.v1.options_pb2 import CalibrationOptions
from eventvol.v1.pricing_pb2 import OptionPrice, PriceOptionsRequest
from eventvol.v1.service_pb2_grpc import CalibrationServiceStub

CONTRACT = ["root", "expiry", "type", "strike"]
PRICE = ["price", "ex_event_price", "iv", "delta", "failure"]
TYPES = {"C": OPTION_TYPE_CALL, "P": OPTION_TYPE_PUT}
CREDENTIAL = [("authorization", f"Bearer {os.environ.get('EVENTVOL_TOKEN', '')}")]


def fields(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """The rows of a frame whose columns are named as a message's fields."""
    rows = frame.assign(type=frame["type"].map(TYPES)).to_dict("records")
    return [{str(name): value for name, value in row.items()} for row in rows]


def calibrate(service: CalibrationServiceStub, quotes: pd.DataFrame, taken: datetime) -> Calibration:
    snapshot = Snapshot(quotes=[Quote(**row) for row in fields(quotes[[*CONTRACT, "bid", "ask"]])])
    snapshot.quote_time.FromDatetime(taken)
    request = CalibrateEventRequest(snapshot=snapshot, options=CalibrationOptions(models=["market"]))
    *_, last = service.CalibrateEvent(request, metadata=CREDENTIAL)
    calibration: Calibration = last.calibration
    return calibration


def columns(value: OptionPrice) -> dict[str, float | str | None]:
    if value.HasField("failure"):
        return {"failure": value.failure.cause}
    return {
        "price": value.price,
        "ex_event_price": value.ex_event_price,
        "iv": value.iv if value.HasField("iv") else None,
        "delta": value.greeks.delta,
    }


def price(service: CalibrationServiceStub, calibration: Calibration, contracts: pd.DataFrame) -> pd.DataFrame:
    request = PriceOptionsRequest(
        calibration_id=calibration.id, contracts=[Contract(**row) for row in fields(contracts)], include_greeks=True
    )
    prices = service.PriceOptions(request, metadata=CREDENTIAL).prices
    return contracts.join(pd.DataFrame([columns(value) for value in prices], index=contracts.index, columns=PRICE))


def main(path: str) -> None:
    quotes = pd.read_csv(path)
    address = os.environ.get("EVENTVOL_SERVER", "localhost:50051")
    # For a server on another host, use grpc.secure_channel(address, grpc.ssl_channel_credentials(), options).
    options = [("grpc.max_receive_message_length", -1)]
    with grpc.insecure_channel(address, options) as channel:
        service = CalibrationServiceStub(channel)
        calibration = calibrate(service, quotes, datetime.fromisoformat(quotes["quote_time"].iloc[0]))
        for jump in calibration.models[0].jumps:
            if jump.status == JUMP_STATUS_UNIDENTIFIED:
                continue  # its sd of 0 is no estimate
            events = " and ".join(f"{event.kind} {event.date}" for event in jump.events)
            print(f"{events}: sd {jump.sd:.2%} ({jump.sd_low:.2%} to {jump.sd_high:.2%})", file=sys.stderr)
        price(service, calibration, quotes[CONTRACT]).to_csv(sys.stdout, index=False)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
