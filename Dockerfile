FROM python:3.11-slim

COPY . /src
RUN pip install --no-cache-dir --constraint /src/constraints.txt /src \
    && useradd --create-home osce \
    && install -d -o osce /data /cache

# Stan is compiled for the CPU that it runs on, so that happens on first use, into the cache volume.
ENV OSCE_DATA_DIR=/data OSCE_CACHE_DIR=/cache PYTHONUNBUFFERED=1
# Declared after the folders are given to osce, so that a new volume starts with that owner.
VOLUME ["/data", "/cache"]
USER osce
WORKDIR /home/osce
EXPOSE 8000
CMD ["osce", "serve", "--host", "0.0.0.0"]
