"""Operations on plain text: normalisation, numbers, polarity, timecodes and alignment."""
